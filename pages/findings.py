"""What the run page and the bicluster page share: addresses, and jobs that are not done yet."""

from typing import Any

from dash import ALL, ClientsideFunction, Input, Output, State, callback, clientside_callback, html
from dash.development.base_component import Component

from components import links
from components.blocks import hint, small_button, stack
from components.live import waiting
from core.status import JobState
from core.views import RunContents
from pages.common import clicked, redraw
from pages.heatmap_panel import enrichments, open_run


def addresses(held: RunContents) -> list[str]:
    return [
        links.run(held.experiment.id, held.run.position, i) for i in range(len(held.biclusters))
    ]


def placeholder(text: str) -> Component:
    """The first content of a live region, which is drawn as soon as the heatmap has been."""
    return html.P(text, className="hint pending")


def unfinished(held: RunContents, region: str, state: JobState, doing: str) -> Component | None:
    """Progress, or why the job gave no result."""
    if state.finished:
        return None
    if state.active:
        return waiting(region, state, doing)
    again = small_button("Try again", {"findings-again": region, "job": state.id})
    return stack(hint(state.message), html.Div(again) if held.experiment.ownership.mine else None)


@callback(
    Input({"findings-again": ALL, "job": ALL}, "n_clicks"),
    State("shown-run", "data"),
    prevent_initial_call=True,
)
def try_again(_: list[int], shown: dict[str, Any]) -> None:
    region, held = clicked()["findings-again"], open_run(shown)
    enrichments(held).try_again(held.run)
    redraw(region)


clientside_callback(
    ClientsideFunction("explorer", "fillPlaceholders"),
    Output("shown-run", "clear_data"),  # Dash needs an output to call this when a page opens
    Input("shown-run", "data"),
)
