FROM python:3.12-slim AS build
COPY . /src
RUN python -m venv /opt/streamgeo && /opt/streamgeo/bin/pip install --no-cache-dir /src

FROM python:3.12-slim
COPY --from=build /opt/streamgeo /opt/streamgeo
RUN useradd --create-home --uid 10001 streamgeo
USER 10001
WORKDIR /home/streamgeo
ENV PATH=/opt/streamgeo/bin:$PATH \
    NUMBA_CACHE_DIR=/home/streamgeo/.cache/numba \
    OMP_NUM_THREADS=1
# Compile the kernels of indexing and of queries now, so that no container has to.
RUN streamgeo demo > /dev/null
ENTRYPOINT ["streamgeo"]
CMD ["worker"]
