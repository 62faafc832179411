"""Finds circular references."""

from collections.abc import Collection, Mapping


def find_cycles(links: Mapping[str, Collection[str]]) -> list[list[str]]:
    """The sorted members of each circle. Links to unknown names are ignored."""
    seen: set[str] = set()
    for name, targets in links.items():
        if not seen.issuperset(targets):
            break
        seen.add(name)
    else:
        return []  # Everything points backwards, as it nearly always does.

    import networkx as nx  # Slower to import than a project is to load.

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_edges_from((name, target) for name, targets in links.items() for target in targets)
    groups = map(sorted, nx.strongly_connected_components(graph))
    return sorted(group for group in groups if len(group) > 1 or graph.has_edge(group[0], group[0]))
