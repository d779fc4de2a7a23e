"""What a recording holds: passages of speech, their quality, and the refusals."""
