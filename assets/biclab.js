// Navigation from callbacks, and what happens when a login has ended.

function biclabGo(href) {
  window.history.pushState({}, "", href);
  window.dispatchEvent(new CustomEvent("_dashprivate_pushstate")); // what dcc.Link sends
  window.scrollTo(0, 0);
}

window.dash_clientside = Object.assign(window.dash_clientside || {}, {
  biclab: {
    navigate({ href }) {
      biclabGo(href);
    },
    // Plotly takes about a second to start, so an unseen figure does it while the front page is read.
    warmUp() {
      if (!document.getElementById("read-files")) return null;
      const figure = { data: [{ type: "heatmap", z: [[0]] }] };
      return { namespace: "dash_core_components", type: "Graph", props: { figure } };
    },
    // A figure's points carry the address they lead to as their first custom value.
    followClick(clicks, figure) {
      const { customdata, curveNumber, x, y } = clicks?.points?.[0] ?? {};
      // Dash passes on no custom values for a heatmap, whose cells are at whole coordinates.
      const href = (customdata ?? figure.data[curveNumber]?.customdata?.[y]?.[x])?.[0];
      if (href) biclabGo(href);
      return window.dash_clientside.no_update;
    },
  },
});

window.dashAgGridComponentFunctions = {
  Link({ value, data }) {
    const swatch =
      data.colour &&
      React.createElement("span", { className: "swatch", style: { background: data.colour } });
    return React.createElement(window.dash_core_components.Link, { href: data.href }, swatch, value);
  },
};

let requestsSent = 0;
let newestRewrite = 0;

// A slow answer must not undo a later one, or rewrite the address of a page opened since.
function biclabRewrite(href, number) {
  const pageOf = (url) => new URL(url, window.location).pathname.replace(/(\/\d+)+$/, "");
  if (number < newestRewrite || pageOf(href) !== pageOf(window.location)) return;
  newestRewrite = number;
  window.history.replaceState({}, "", href);
}

const plainFetch = window.fetch;
window.fetch = async (...request) => {
  const number = ++requestsSent;
  const response = await plainFetch(...request);
  if (response.headers.has("X-Address")) biclabRewrite(response.headers.get("X-Address"), number);
  // Without this, a click after the login has ended would silently do nothing.
  if (response.status === 401) window.location.reload();
  return response;
};
