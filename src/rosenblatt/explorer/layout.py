"""The explorer's two tabs."""

from typing import Any

import panel as pn

from rosenblatt.explorer.classify import Classify
from rosenblatt.explorer.data import OWN, Offer, built_in
from rosenblatt.explorer.line import LineFit

_CREDIT = (
    'The line and the synthetic earthquake tables follow "Machine Learning in the Geosciences" '
    "(Denolle et al., GeoSMART, CC BY 4.0)."
)


def tabs_for(own: Offer | None) -> tuple[LineFit, Classify]:
    """Each offers the user's table first, if it suits."""
    offers = ({OWN: own} if own else {}) | built_in()
    return (
        LineFit({name: offer for name, offer in offers.items() if offer.values is not None}),
        Classify({name: offer for name, offer in offers.items() if offer.classes}),
    )


def layout(own: Offer | None) -> Any:
    """A new explorer, with a state of its own."""
    line, classify = tabs_for(own)
    tabs = pn.Tabs(("Fit a line", line), ("Classify", classify), active=int(bool(own and own.classes)))
    return pn.Column(tabs, pn.pane.HTML(f"<small>{_CREDIT}</small>"))
