"""What the run page and the bicluster page share: their run, and jobs that are not done yet."""

from typing import Any

from dash import ALL, ClientsideFunction, Input, Output, State, callback, clientside_callback, html
from dash.development.base_component import Component

from components import links
from components.blocks import hint, small_button, stack
from components.live import waiting
from components.strips import SampleLabels
from core.errors import NotFound
from core.lab.enrichment import SOURCES, Enrichments
from core.model import Bicluster
from core.scores.terms import EnrichedTerm
from core.status import JobState
from core.views import RunContents
from pages.common import clicked, current_lab, redraw

USUAL_STRIPS = 12


def open_run(shown: dict[str, Any]) -> RunContents:
    """From the store "shown-run"."""
    return current_lab().experiments.run_contents(shown["experiment"], shown["position"])


def enrichments(held: RunContents) -> Enrichments:
    return Enrichments(current_lab().access, held.experiment.id)


def bicluster_at(held: RunContents, index: int) -> Bicluster:
    if not 0 <= index < len(held.biclusters):
        raise NotFound(f"This run has no bicluster {index + 1}.")
    return held.biclusters[index]


def sample_labels(held: RunContents, most: int | None = USUAL_STRIPS) -> SampleLabels:
    yardstick, columns = held.run.yardstick, held.labelled.columns
    names = sorted(columns, key=lambda name: name != yardstick.type_column)[:most]
    return SampleLabels(
        {one: columns[one] for one in names}, yardstick.type_column, yardstick.types
    )


def chosen_term(held: RunContents, index: int, key: str) -> EnrichedTerm | None:
    for source in SOURCES:
        if key.startswith(f"{source}:"):
            for listed in enrichments(held).terms(held.run, source, [index]) or []:
                return next((one for one in listed.terms if f"{source}:{one.id}" == key), None)
    return None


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
