"""The measures: of detections, of captions, and of the claims that captions make."""
