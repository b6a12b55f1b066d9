"""Every claim, in the order that it is reported."""

from simcore.analysis.claims import coupled, independent, rankings
from simcore.analysis.claims.claim import Claim

CLAIMS = {
    value.name: value
    for module in (rankings, independent, coupled)
    for value in vars(module).values()
    if isinstance(value, Claim)
}
