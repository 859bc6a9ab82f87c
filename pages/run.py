"""One run: its best bicluster, the whole matrix, and all its biclusters side by side."""

from typing import Any

from dash import (
    ClientsideFunction,
    Input,
    State,
    clientside_callback,
    dcc,
    html,
)
from dash.development.base_component import Component

from components import links, membership
from components.blocks import card, heading, hint, link_button, sentences, stack, table
from components.live import region, watcher
from components.overview_map import overview_caption, overview_figure
from components.run_tables import Row, bicluster_rows, bicluster_table, ease_table, residue_table
from components.saving import savable
from components.theme import graph, linked_graph
from core.experiments.overview_map import overview_map
from core.fields import fields_of, shown
from core.lab.marks import Marks
from core.methods.catalogue import CATALOGUE
from core.scores.description import RunDescription
from core.views import RunContents, Step
from core.wording import counted, duration
from pages.common import current_lab, page, redrawn, whole_number
from pages.findings import addresses, placeholder, unfinished
from pages.heatmap_panel import View, enrichments, open_run, panel, sample_labels, view_of

_COLUMNS_EXPLAINED = (
    "Direction: up or down if at least 80% of its genes move that way against the other samples. "
    "Contrast: by how many of its own standard deviations a gene differs there, on average. "
    "MSR: mean squared residue, 0 when the genes run parallel. Dice: overlap with the best sample "
    "type, 1 for the same samples. A GO term in brackets is not significant. "
    "Scored: whether the selection rule keeps it for the comparison."
)

_SEEDS = {
    True: "The same seed gives the same biclusters.",
    False: "This run drew no random numbers, so any seed gives the same biclusters.",
}


@page("/runs/<experiment_id>/<number>", "Run")
def layout(
    experiment_id: str,
    number: str,
    scale: str = "",
    order: str = "",
    by: str = "",
    strips: str = "",
    zoom: str = "",
) -> Component:
    held = current_lab().experiments.run_contents(experiment_id, whole_number(number, "run") - 1)
    if not held.biclusters:
        method = CATALOGUE.get(held.run.method)
        advice = method.if_empty if method else "The file lists no bicluster of this matrix."
        return stack(_heading(held), card("Nothing found", html.P(advice)), _parameters(held))
    view = view_of(scale=scale, order=order, by=by, strips=strips, zoom=zoom)
    return stack(
        _heading(held),
        _best(held, view),
        _overview(held),
        region("run-table", placeholder("Listing the biclusters…")),
        region("run-maps", placeholder("Drawing memberships and overlaps…")),
        region("paper-tables", placeholder("Fetching the paper's tables…")),
        _parameters(held),
    )


def _can_vary(held: RunContents) -> bool:
    return held.experiment.ownership.mine and held.run.method in CATALOGUE


def _heading(held: RunContents) -> Component:
    run, where = held.run, (held.experiment.id, held.run.position)
    assert run.fit.result
    seconds = run.fit.result.cpu_seconds
    facts = counted(len(held.biclusters), "bicluster")
    facts += f", {duration(seconds)} of CPU time" if seconds is not None else ""
    actions = [
        link_button("Vary a parameter", links.new_sweep(*where)),
        link_button("Check stability", links.new_stability(*where)),
    ]
    subtitle = f"{facts}. {run.message}"
    trail = links.trail(held.experiment, run)[:-1]
    return heading(run.label, subtitle, trail=trail, actions=actions * _can_vary(held))


def _best(held: RunContents, view: View) -> Component:
    index, why = 0, "The method's own first."
    if (scores := held.run.scores.result) and scores.matches:
        row, column = scores.matches[0]
        index = scores.rows[row]
        why = (
            f"Of those scored, it matches a sample type best: {scores.types[column]} "
            f"(Dice {scores.dice[row][column]:.2f})."
        )
    bicluster = held.biclusters[index]
    address = links.run(held.experiment.id, held.run.position, index)
    return card(
        f"Bicluster {index + 1}: {counted(len(bicluster.genes), 'gene')} × "
        f"{counted(len(bicluster.samples), 'sample')}",
        *panel(held, index, view, own_page=False),
        about=f"{why} Drag to zoom in; double-click to see all again.",
        actions=[link_button("Explore this bicluster", address, primary=True)],
    )


def _overview(held: RunContents) -> Component:
    expression, labels = held.labelled.expression, sample_labels(held)
    types = labels.columns.get(labels.type_column or "")
    overview = overview_map(expression.values, held.biclusters, types, held.imputed)
    body = max(400, 15 * len(overview.bands))
    drawn = overview_figure(
        overview, expression.samples, labels, addresses=addresses(held), body=body
    )
    about = f"{overview_caption(overview)} Click a block to open it."
    return card("The whole matrix", linked_graph(drawn, "overview"), about=about)


def _parameters(held: RunContents) -> Component | None:
    run = held.run
    if run.method not in CATALOGUE or not run.fit.result:
        return None
    chosen = {name: f" ({value:.4g})" for name, value in run.fit.result.chosen.items()}
    rows: list[list[Any]] = []
    for field in fields_of(CATALOGUE[run.method].params):
        if field.name in run.params:
            value, vary = run.params[field.name], None
            if _can_vary(held):
                address = links.new_sweep(held.experiment.id, run.position, field.name)
                vary = dcc.Link("vary", href=address, title=f"Vary “{field.title}”")
            text = shown(value) + (chosen.get(field.name, "") if value is None else "")
            rows.append([field.title, text, vary, hint(field.description)])
    rows.append(["Seed", run.seed, None, hint(_SEEDS[run.fit.result.seeded])])
    prepared = run.preparation.result
    return card(
        "Parameters",
        savable(table(["Name", "Value", "", "Meaning"], rows, "parameters"), "parameters", "tsv"),
        sentences(prepared.steps if prepared else []),
        actions=[dcc.Link("About this method", href=links.guide(run.method))],
    )


def _rows(held: RunContents, described: Step[RunDescription]) -> list[Row]:
    measured = described.result.biclusters if described.result else None
    why_not = described.state.message or "Still being measured."
    return bicluster_rows(held.biclusters, addresses(held), measured, why_not)


def list_biclusters(shown_run: dict[str, Any]) -> Component:
    held = open_run(shown_run)
    run, jobs = held.run, enrichments(held)
    described, enriched = jobs.description(run), jobs.enrichment(run, "go")
    marks = Marks(current_lab().access).of_run(held.experiment.id, run.position)
    rows = _rows(held, described)
    if run.scores.result:
        kept = {one.bicluster for one in run.scores.result.kept}
        rows = [{**row, "scored": "yes" if i in kept else "no"} for i, row in enumerate(rows)]
    listed = bicluster_table(
        rows,
        described.result.biclusters if described.result else None,
        enriched.result.top if enriched.result else None,
        "Still being tested." if enriched.state.active else enriched.state.message,
        {index: f"{'★' * one.starred} {one.note}".strip() for index, one in marks.items()},
        run.yardstick.chosen.scoring.cutoff,
    )
    return card(
        "All biclusters",
        unfinished(held, "run-table", described.state, "Measuring the biclusters"),
        unfinished(held, "run-table", enriched.state, "Testing GO terms"),
        listed,
        hint(_COLUMNS_EXPLAINED),
        watcher("run-table", [described.state, enriched.state]),
        about="In the method's own ranking. Click a heading to sort, or a number to open it.",
    )


def draw_maps(shown_run: dict[str, Any]) -> Component:
    held = open_run(shown_run)
    found, samples = held.biclusters, held.labelled.expression.samples

    def first(most: int) -> str:
        return f" It shows the first {most} of {len(found):,}." if len(found) > most else ""

    members = membership.membership_map(found, addresses(held), samples, sample_labels(held))
    return stack(
        card(
            "Which samples are in which bicluster",
            graph(members, "membership", id="membership-map", className="clickable"),
            about="Samples with the same memberships stand together. Click a row to open it."
            + first(membership.MOST_ROWS),
        ),
        card(
            "Overlaps between biclusters",
            graph(membership.overlaps(found), "overlaps", id="overlaps"),
            about="A pair that is dark in both panels is nearly one finding, reported twice."
            + first(membership.MOST_COMPARED),
        )
        if len(found) > 1
        else None,
    )


def draw_paper_tables(shown_run: dict[str, Any]) -> Component:
    held = open_run(shown_run)
    jobs = enrichments(held)
    described, ease = jobs.description(held.run), jobs.ease(held.run)
    return card(
        "The Plaid paper's tables",
        html.H3("Table 3: size and mean squared residue"),
        hint(
            "MSR is in squared units of the prepared values. Flat genes have a low MSR too, so "
            "compare it with the row variance: the genes' mean variance within the bicluster."
        ),
        unfinished(held, "paper-tables", described.state, "Measuring the biclusters")
        or residue_table(_rows(held, described)),
        html.H3("Table 4: GO terms by EASE score"),
        hint(
            "Terms with an EASE score up to 0.1 are listed, and the table gives the share of those "
            "below each unadjusted p-value. Random gene lists of the same size fill such a table "
            "too: only a clear lead over them shows enrichment."
        ),
        ease_table(ease.result, addresses(held))
        if ease.result
        else unfinished(held, "paper-tables", ease.state, "Testing terms and random gene lists"),
        watcher("paper-tables", [described.state, ease.state]),
        about="As in “Evaluation of Plaid Models in Biclustering of Gene Expression Data”.",
    )


redrawn("run-table", "shown-run", list_biclusters)
redrawn("run-maps", "shown-run", draw_maps)
redrawn("paper-tables", "shown-run", draw_paper_tables)
clientside_callback(
    ClientsideFunction("explorer", "openRow"),
    Input("membership-map", "clickData"),
    State("membership-map", "figure"),
    prevent_initial_call=True,
)
