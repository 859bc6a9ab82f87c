FROM python:3.11-slim AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY requirements.txt .
RUN python -m venv /opt/biclab && /opt/biclab/bin/pip install --requirement requirements.txt
COPY . .
# Nothing loads these libraries' tests, the scripts' source maps or Plotly's parts for Jupyter.
RUN /opt/biclab/bin/pip install --no-deps . \
    && /opt/biclab/bin/pip uninstall --yes pip \
    && libraries=/opt/biclab/lib/python3.11/site-packages \
    && find "$libraries/h5py" "$libraries/numba" "$libraries/pandas" "$libraries/scipy" \
        "$libraries/sklearn" -type d -name tests -prune -exec rm -r {} + \
    && find "$libraries" -name '*.js.map' -delete \
    && rm -rf /opt/biclab/share/jupyter "$libraries/plotly/labextension" \
        "$libraries/plotly/package_data/widgetbundle.js"

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home biclab \
    && install -d -o biclab -g biclab -m 700 /data /var/cache/biclab
COPY --from=build /opt/biclab /opt/biclab
# Numba reads compiled code only from a folder that it can also write to.
ENV PATH=/opt/biclab/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/biclab \
    BICLAB_DATA=/data \
    BICLAB_HOST=0.0.0.0 \
    BICLAB_PORT=8050
USER 10001:10001
RUN biclab compile
VOLUME /data
EXPOSE 8050
HEALTHCHECK --start-period=60s --timeout=15s CMD ["python", "-c", \
    "import os, urllib.request as web; web.build_opener(web.ProxyHandler({})).open(f\"http://127.0.0.1:{os.environ['BICLAB_PORT']}/health\")"]
ENTRYPOINT ["biclab"]
CMD ["serve"]
