"""A stand-in for an ONVIF camera, on loopback. It is written from the WSDL, not from a device.

Like many cameras, its clock is years out, and it names itself by an address that is not ours.
"""

import base64
import hashlib
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree

PASSWORD = "p@ss/word"
_OWN_NAME = "127.0.0.2"
_ENVELOPE = """<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope"
 xmlns:tt="http://www.onvif.org/ver10/schema" xmlns:ter="http://www.onvif.org/ver10/error"
 xmlns:tds="http://www.onvif.org/ver10/device/wsdl"
 xmlns:trt="http://www.onvif.org/ver10/media/wsdl"><s:Body>{}</s:Body></s:Envelope>"""
_REFUSAL = """<s:Fault><s:Code><s:Value>s:Sender</s:Value>
 <s:Subcode><s:Value>ter:NotAuthorized</s:Value></s:Subcode></s:Code>
 <s:Reason><s:Text xml:lang="en">Denied</s:Text></s:Reason></s:Fault>"""
_TIME = """<tds:GetSystemDateAndTimeResponse><tds:SystemDateAndTime>
 <tt:DateTimeType>Manual</tt:DateTimeType><tt:DaylightSavings>false</tt:DaylightSavings>
 <tt:UTCDateTime>
 <tt:Time><tt:Hour>12</tt:Hour><tt:Minute>0</tt:Minute><tt:Second>0</tt:Second></tt:Time>
 <tt:Date><tt:Year>2001</tt:Year><tt:Month>1</tt:Month><tt:Day>1</tt:Day></tt:Date>
 </tt:UTCDateTime></tds:SystemDateAndTime></tds:GetSystemDateAndTimeResponse>"""
_SERVICES = f"""<tds:GetServicesResponse><tds:Service>
 <tds:Namespace>http://www.onvif.org/ver10/media/wsdl</tds:Namespace>
 <tds:XAddr>http://{_OWN_NAME}:1/onvif/media</tds:XAddr>
 <tds:Version><tt:Major>2</tt:Major><tt:Minor>60</tt:Minor></tds:Version>
 </tds:Service></tds:GetServicesResponse>"""
_PROFILE = """<trt:Profiles token="{0}"><tt:Name>{1}</tt:Name>
 <tt:VideoEncoderConfiguration token="v{0}"><tt:Name>v</tt:Name><tt:UseCount>1</tt:UseCount>
 <tt:Encoding>H264</tt:Encoding>
 <tt:Resolution><tt:Width>{2}</tt:Width><tt:Height>{3}</tt:Height></tt:Resolution>
 <tt:Quality>4</tt:Quality><tt:RateControl><tt:FrameRateLimit>25</tt:FrameRateLimit>
 <tt:EncodingInterval>1</tt:EncodingInterval><tt:BitrateLimit>2048</tt:BitrateLimit>
 </tt:RateControl></tt:VideoEncoderConfiguration></trt:Profiles>"""
_PROFILES = _PROFILE.format(1, "Sub", 640, 360) + _PROFILE.format(0, "Main", 1920, 1080)
_URI = f"""<trt:GetStreamUriResponse><trt:MediaUri>
 <tt:Uri>rtsp://{_OWN_NAME}:9/live?channel=1&amp;subtype={{}}</tt:Uri>
 </trt:MediaUri></trt:GetStreamUriResponse>"""


def _answer(request):
    def text(name):
        return request.findtext(f".//{{*}}{name}", "")

    action = re.sub("{.*}", "", request.find("{*}Body")[0].tag)
    if action == "GetSystemDateAndTime":
        return 200, _TIME
    proof = base64.b64decode(text("Nonce")) + (text("Created") + PASSWORD).encode()
    right = base64.b64decode(text("Password")) == hashlib.sha1(proof).digest()
    if not (right and text("Username") == "admin" and text("Created").startswith("2001-01-01")):
        return 400, _REFUSAL
    return 200, {
        "GetServices": _SERVICES,
        "GetProfiles": f"<trt:GetProfilesResponse>{_PROFILES}</trt:GetProfilesResponse>",
        "GetStreamUri": _URI.format(text("ProfileToken")),
    }[action]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = ElementTree.fromstring(self.rfile.read(int(self.headers["content-length"])))
        status, body = _answer(request)
        self.send_response(status)
        self.send_header("Content-Type", "application/soap+xml; charset=utf-8")
        self.end_headers()
        self.wfile.write(_ENVELOPE.format(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def onvif_camera():
    """Yields its host and port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()
