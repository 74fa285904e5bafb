"""The order in which a run that cannot fetch everything takes its URLs."""

import heapq
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator


def fair_order(
    stalest_first: Iterable[tuple[int, str]], delay_of: Callable[[str], float], pages_per_second: float
) -> Iterator[int]:
    """Of positions with their hosts: each time the stalest URL whose host would be free by then."""
    queues: dict[str, deque[tuple[int, int]]] = defaultdict(deque)
    for rank, (position, host) in enumerate(stalest_first):
        queues[host].append((rank, position))
    free = sorted((queue[0][0], host) for host, queue in queues.items())  # a heap, by the rank of each host's next URL
    resting: list[tuple[float, str]] = []  # a heap, by when each is free
    clock = 0.0
    while free or resting:
        if not free:
            clock = max(clock, resting[0][0])
        while resting and resting[0][0] <= clock:
            _, host = heapq.heappop(resting)
            heapq.heappush(free, (queues[host][0][0], host))
        _, host = heapq.heappop(free)
        yield queues[host].popleft()[1]
        if queues[host]:
            heapq.heappush(resting, (clock + delay_of(host), host))
        clock += 1 / pages_per_second
