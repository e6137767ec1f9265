"""The topic cue at inference time: nearest-centroid assignment to BERTopic's topics."""

from torch import Tensor
from torch.nn.functional import normalize


def assign_topics(vectors: Tensor, centroids: Tensor) -> Tensor:
    """Return each vector's most cosine-similar centroid, as a saved BERTopic model does.

    Shape:
        vectors: [paragraphs, size], standardised; centroids: [topics, size]; result: [paragraphs]
    """
    return (vectors @ normalize(centroids).T).argmax(1)
