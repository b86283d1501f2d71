"""The comparisons of the thesis and the paper, repeated. Nothing here is used to serve."""
