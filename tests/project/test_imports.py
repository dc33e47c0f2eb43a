"""No file that runs imports another in a circle. `make lint` checks the order of the packages."""

from graphlib import TopologicalSorter

from support import skip_under_wine

skip_under_wine("grimp")

import grimp  # noqa: E402


def test_no_circle_between_modules():
    graph = grimp.build_graph("memvault", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # Raises CycleError, which names the circle.
    assert order.index("memvault.core.markdown.note") < order.index("memvault.vault")
