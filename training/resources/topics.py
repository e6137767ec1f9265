"""Find the topics of the training paragraphs with BERTopic."""

import warnings
from collections.abc import Sequence

import torch
from sklearn.cluster import HDBSCAN
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from torch import Tensor

TOP_WORD_COUNT = 5
DIMENSIONS = 200
# The minimum document frequency. Rarer words would name a topic after a single story.
MIN_WORD_FREQUENCY = 0.001
# A paragraph with fewer vocabulary words is excluded from clustering.
MIN_WORDS = 4
# Reporting verbs and conversational words, which occur in every topic.
EXTRA_STOP_WORDS = """said says say saying told asked added called according statement reported
    press presss
    mr ms just like think know going want really lot way make did does don ve ll didn dont didnt
    doesnt thats im hes theyre theres isnt thing things people time new year years week month day
    days monday tuesday wednesday thursday friday saturday sunday picthe got youve ive itll let lets
    doing come look later use used yes actually took good better end long point"""


def fit_topics(
    texts: Sequence[str], vectors: Tensor, min_size: int, seed: int
) -> tuple[list[str], Tensor]:
    """Return each topic's top words and its centroid. The outlier cluster counts as a topic.

    Paragraphs are clustered by TF-IDF, because RoBERTa's mean vectors cluster by style. Averaging
    `vectors` within a cluster cancels the style.
    """
    # Slow to import, and not needed once the topics are cached.
    from bertopic import BERTopic
    from umap import UMAP

    stop_words = [*ENGLISH_STOP_WORDS, *EXTRA_STOP_WORDS.split()]
    vectorizer = TfidfVectorizer(stop_words=stop_words, min_df=MIN_WORD_FREQUENCY, binary=True)
    tf_idf = vectorizer.fit_transform(texts)
    informative_rows = (tf_idf.getnnz(1) >= MIN_WORDS).nonzero()[0]
    tf_idf, vectors = tf_idf[informative_rows], vectors[informative_rows]
    lsa_vectors = TruncatedSVD(DIMENSIONS, random_state=seed).fit_transform(tf_idf)
    documents = list(map(" ".join, vectorizer.inverse_transform(tf_idf)))
    model = BERTopic(
        # BERTopic's default settings, plus a seed.
        umap_model=UMAP(n_components=5, min_dist=0.0, metric="cosine", random_state=seed, n_jobs=1),
        # The default "eom" selection can merge nearly all political text into one cluster.
        hdbscan_model=HDBSCAN(min_size, 10, cluster_selection_method="leaf", copy=True),
    )
    with warnings.catch_warnings(action="ignore"):
        assignments = torch.tensor(model.fit_transform(documents, lsa_vectors)[0])
    topics = assignments.unique().tolist()
    topic_names = [
        " ".join(word for word, _ in model.get_topic(topic)[:TOP_WORD_COUNT]) for topic in topics
    ]
    return topic_names, torch.stack([vectors[assignments == topic].mean(0) for topic in topics])
