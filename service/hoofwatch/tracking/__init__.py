"""The tracker-classifier: pictures in, finished tracks out."""
