"""Timing simcore and a peer back to back."""

import resource
import time


def _processor():
    usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in usage)


def _rates(call):
    wall, processor = time.perf_counter(), _processor()
    work = call()
    return work / (time.perf_counter() - wall), work / (_processor() - processor)


def race(name, unit, ours, peer, *, rounds=1):
    """Each call returns how much work it did. They alternate, and each one's best round counts."""
    runs = [(_rates(ours), _rates(peer)) for _ in range(rounds)]
    (wall, cpu), (peer_wall, peer_cpu) = (
        [max(rates) for rates in zip(*side, strict=True)] for side in zip(*runs, strict=True)
    )
    print(
        f"{name}: {wall:,.1f} {unit}/s against {peer_wall:,.1f}, "
        f"{wall / peer_wall:.2f}x ({cpu / peer_cpu:.2f}x in processor time)",
        flush=True,
    )
