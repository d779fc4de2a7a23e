"""Who is talking: embeddings, their back end, the comparison model and its training."""
