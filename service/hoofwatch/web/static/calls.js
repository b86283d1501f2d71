// One call to the API, over a signal that may be slow or may lose the reply.

const TIMEOUT_MS = 45_000; // an upload has no limit
const keysInDoubt = new Map(); // of the calls that got no answer, by their signatures

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// The same for two calls that ask for the same thing.
export function signatureOf(api, body) {
  const plain = (_, value) => (value instanceof File ? [value.name, value.size, value.lastModified] : value);
  return JSON.stringify([api, body instanceof FormData ? [...body] : body], plain);
}

// A call that got no answer is repeated under the same Idempotency-Key, so it is done only once.
export async function call(api, body, progress) {
  const signature = signatureOf(api, body);
  const isRepeat = keysInDoubt.has(signature);
  const key = keysInDoubt.get(signature) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  keysInDoubt.set(signature, key);
  const { status, response } = await send(api, body, key, progress);
  if (status >= 200 && status < 300) keysInDoubt.delete(signature);
  else if (status === 404 && isRepeat && api.startsWith("DELETE")) return {}; // the first one worked
  else if (status === 401) throw new Refusal("Your log-in has ended, so nothing was saved.", status);
  else if (response?.detail) throw new Refusal(response.detail, status);
  else if (api.startsWith("GET")) throw new Refusal("Hoofwatch did not answer. Check the signal and try again.");
  else throw new Refusal("Hoofwatch did not answer, so this may not be saved. Try again: it cannot be saved twice.");
  return response;
}

// XMLHttpRequest, because fetch cannot say how much of an upload has gone.
function send(api, body, key, progress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open(...api.split(" "));
    request.responseType = "json";
    request.setRequestHeader("Idempotency-Key", key);
    if (progress) {
      progress.hidden = false;
      request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
    }
    request.onloadend = () => {
      if (progress) progress.hidden = true;
      resolve(request);
    };
    if (body instanceof FormData) return request.send(body);
    request.timeout = TIMEOUT_MS;
    request.send(new Blob([JSON.stringify(body)], { type: "application/json" }));
  });
}
