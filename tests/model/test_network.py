"""Compare the batched network with a per-node implementation of the paper's equations."""

import random

import pytest
import torch
from torch.nn.functional import leaky_relu
from torch_geometric.nn import RGCNConv

from kcdwatch.model.graph import NodeType, ParagraphLinks, build_graph
from kcdwatch.model.graph_batch import collate_graphs
from kcdwatch.model.network import KCD, EmbeddingTables
from kcdwatch.presets import PRESETS

TASKS = {"lean": ["left", "center", "right"], "hyperpartisan": ["no", "yes"]}
WALK_COUNT, TOPIC_COUNT, ENTITY_COUNT = 30, 5, 9
PAPER = {"text_size": 12, "walk_size": 12, "infusion_size": 12, "entity_size": 7, "heads": 3}
PROJECTED = PAPER | {"walk_size": 5, "infusion_size": 6, "residual_infusion": True}


def make_network(shape, readout="PA"):
    torch.manual_seed(0)
    overrides = shape | {"hidden_size": 10, "readout": readout}
    settings = PRESETS["paper"].network.model_copy(update=overrides)
    tables = EmbeddingTables(
        torch.randn(WALK_COUNT, settings.walk_size),
        torch.randn(TOPIC_COUNT, settings.text_size),
        torch.randn(ENTITY_COUNT, settings.entity_size),
    )
    network = KCD(settings, TASKS, tables).eval().requires_grad_(False)
    # Several biases are initialized to zero, which would hide a missing bias term.
    for parameter in network.parameters():
        parameter.normal_(std=0.4)
    return network, settings


def make_article(paragraph_count, linked=True):
    rng = random.Random(paragraph_count)
    links = []
    for index in range(paragraph_count):
        count = (index + 2) % 3 if linked else 0
        cues = {
            NodeType.TOPIC: [rng.randrange(TOPIC_COUNT)],
            NodeType.SENTIMENT: [rng.randrange(2)],
            NodeType.TENSE: rng.sample(range(17), rng.randrange(4)),
            NodeType.QUOTATION: [rng.randrange(2)],
            NodeType.ENTITY: rng.sample(range(ENTITY_COUNT), count),
        }
        links.append(ParagraphLinks(cues, rng.sample(range(WALK_COUNT), 3 * count)))
    text = torch.randn(
        paragraph_count, 12, generator=torch.Generator().manual_seed(paragraph_count)
    )
    return text, links


ARTICLES = [make_article(7), make_article(1), make_article(4, linked=False), make_article(12)]


def make_batch(articles):
    return collate_graphs(
        [build_graph(text.numpy(), links) for text, links in articles], torch.device("cpu")
    )


def mean(vectors):
    return sum(vectors) / len(vectors)


def attend(query, keys, values, scale=1.0):
    scores = [torch.exp(scale * (query @ key).double()) for key in keys]
    weights = [(score / sum(scores)).float() for score in scores]
    return sum(weight * value for weight, value in zip(weights, values, strict=True)), weights


def apply_self_attention(attention, tokens, heads):
    """Equation 7."""
    size = len(tokens[0])
    projections = zip(
        attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3), strict=True
    )
    queries, keys, values = ([(w @ t + b).chunk(heads) for t in tokens] for w, b in projections)
    rows = []
    for query in queries:
        per_head = [
            attend(query[h], [k[h] for k in keys], [v[h] for v in values], (size / heads) ** -0.5)[
                0
            ]
            for h in range(heads)
        ]
        rows.append(attention.out_proj(torch.cat(per_head)))
    return rows


def apply_gated_layer(layer, states, edges):
    new_states = {}
    for node, state in states.items():
        update = state @ layer.convolution.root + layer.convolution.bias
        for relation in NodeType:
            neighbors = [b for a, r, b in edges if (a, r) == (node, relation)]
            neighbors += [a for a, r, b in edges if (b, r) == (node, relation)]
            if neighbors:
                weight = layer.convolution.weight[relation]
                update = update + mean([states[other] @ weight for other in neighbors])
        gate = torch.sigmoid(layer.gate(torch.cat([update, state])))
        new_states[node] = leaky_relu(gate * torch.tanh(update) + (1 - gate) * state)
    return new_states


def run_reference(network, settings, text, links):
    """One article's logits and walk weights. Only the weights are shared with the network."""
    paragraphs = [network.text_in(vector) for vector in text]
    tokens, walk_weights = [], []
    for vector, paragraph in zip(paragraphs, links, strict=True):
        tokens.append(("text", vector))
        if walks := [network.walks[row] for row in paragraph.walks]:
            summary, weights = attend(network.walk_attention.query(vector), walks, walks)
            tokens.append(("walks", network.walk_in(summary)))
            walk_weights += weights
    attention_output = apply_self_attention(
        network.infusion.attention, [t for _, t in tokens], settings.heads
    )
    infused = [
        row + token if settings.residual_infusion else row
        for (node_type, token), row in zip(tokens, attention_output, strict=True)
        if node_type == "text"
    ]

    states, edges = {}, []
    for node_type, count in (
        (NodeType.SENTIMENT, 2),
        (NodeType.TENSE, 17),
        (NodeType.QUOTATION, 2),
    ):
        states |= {
            (node_type, row): network.learned[node_type.name].weight[row] for row in range(count)
        }
    for index, paragraph in enumerate(links):
        node = (NodeType.PARAGRAPH, index)
        states[node] = leaky_relu(network.paragraph_in(leaky_relu(infused[index])))
        if index:
            edges.append((node, NodeType.PARAGRAPH, (NodeType.PARAGRAPH, index - 1)))
        for row in paragraph.cues[NodeType.TOPIC]:
            states[NodeType.TOPIC, row] = leaky_relu(network.topic_in(network.topics[row]))
        for row in paragraph.cues[NodeType.ENTITY]:
            states[NodeType.ENTITY, row] = leaky_relu(network.entity_in(network.entities[row]))
        edges += [
            (node, node_type, (node_type, row))
            for node_type, rows in paragraph.cues.items()
            for row in rows
        ]
    for layer in network.layers:
        states = apply_gated_layer(layer, states, edges)

    readout_types = {
        "PA": {NodeType.PARAGRAPH},
        "CA": set(NodeType) - {NodeType.PARAGRAPH},
        "GA": set(NodeType),
    }
    article = mean(
        [h for (node_type, _), h in states.items() if node_type in readout_types[settings.readout]]
    )
    return {task: network.get_head(task)(article) for task in TASKS}, walk_weights


@pytest.mark.parametrize("readout", ["PA", "CA", "GA"])
@pytest.mark.parametrize("shape", [PAPER, PROJECTED], ids=["paper", "projected"])
def test_batch_matches_reference(shape, readout):
    network, settings = make_network(shape, readout)
    output = network(make_batch(ARTICLES))
    expected = [run_reference(network, settings, *article) for article in ARTICLES]
    for task in TASKS:
        logits = torch.stack([article[task] for article, _ in expected])
        assert logits.std(0).min() > 1e-3
        torch.testing.assert_close(output.logits[task], logits, atol=1e-5, rtol=1e-4)
    weights = torch.stack([weight for _, article in expected for weight in article])
    torch.testing.assert_close(output.walk_weights, weights, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("shape", [PAPER, PROJECTED], ids=["paper", "projected"])
def test_output_is_independent_of_batch(shape):
    network, _ = make_network(shape)
    batch_output = network(make_batch(ARTICLES))
    single_outputs = [network(make_batch([article])) for article in ARTICLES]
    for task in TASKS:
        torch.testing.assert_close(
            batch_output.logits[task],
            torch.cat([single_output.logits[task] for single_output in single_outputs]),
        )
    torch.testing.assert_close(
        batch_output.walk_weights,
        torch.cat([single_output.walk_weights for single_output in single_outputs]),
    )


@pytest.mark.parametrize("readout", ["PA", "CA", "GA"])
def test_node_logits_sum_to_article_logits(readout):
    network, _ = make_network(PROJECTED, readout)
    graphs = make_batch(ARTICLES)
    output = network(graphs)
    node_logits = output.node_logits["lean"]
    article_index = (
        graphs.article_index[-len(node_logits) :]
        if readout == "CA"
        else graphs.article_index[: len(node_logits)]
    )
    for index in range(len(ARTICLES)):
        total = node_logits[article_index == index].sum(0) + network.get_head("lean").bias
        torch.testing.assert_close(total, output.logits["lean"][index])


def test_convolution_matches_pyg_rgcnconv():
    convolution, pyg_convolution = (
        make_network(PAPER)[0].layers[0].convolution,
        RGCNConv(10, 10, len(NodeType)),
    )
    pyg_convolution.load_state_dict(convolution.state_dict())
    graph = build_graph(ARTICLES[3][0].numpy(), ARTICLES[3][1])
    nodes, node_types = torch.randn(len(graph.nodes), 10), torch.tensor(graph.nodes[:, 0])
    edges, order = torch.tensor(graph.edges).T, node_types.argsort(stable=True)
    expected = pyg_convolution(
        nodes, torch.cat([edges, edges.flip(0)], 1), node_types[edges[1]].repeat(2)
    )
    actual = convolution(nodes[order], make_batch(ARTICLES[3:]), len(NodeType))
    torch.testing.assert_close(actual, expected[order])


@pytest.mark.parametrize(("pooling", "merged"), [("max", [3.0, 4.0]), ("mean", [1.0, 2.0])])
def test_max_and_mean_pooling_use_only_the_paragraphs_walks(pooling, merged):
    network, _ = make_network(PAPER | {"walk_pooling": pooling, "infusion_pooling": pooling})
    text, walk_embeddings = (
        torch.tensor([[0.0, 2.0], [-5.0, 5.0]]),
        torch.tensor([[1.0, 4.0], [3.0, 0.0]]),
    )
    walks, _ = network.walk_attention(
        text, walk_embeddings, torch.tensor([0, 1]), torch.tensor([0, 0])
    )
    infused = network.infusion(text, walks, torch.tensor([True, False]), torch.tensor([0, 0]))
    assert infused.tolist() == [merged, [-5.0, 5.0]]


def test_every_parameter_gets_a_finite_gradient():
    network, _ = make_network(PROJECTED)
    logits = network.requires_grad_().train()(make_batch(ARTICLES)).logits
    sum(task.square().sum() for task in logits.values()).backward()
    for name, parameter in network.named_parameters():
        assert parameter.grad.isfinite().all(), name
        assert parameter.grad.any(), name


def test_paper_preset_parameter_count():
    tables = EmbeddingTables(*torch.zeros(3, 4, 768))
    network = KCD(PRESETS["paper"].network, {"hyperpartisan": ["no", "yes"]}, tables)
    assert sum(parameter.numel() for parameter in network.parameters()) == 7_819_012
