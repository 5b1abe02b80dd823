FROM python:3.15-slim-trixie

RUN apt-get update \
    && apt-get install --yes --no-install-recommends libexpat1 libgomp1 postgresql-client \
    && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt --build-constraint /source/constraints.txt /source \
    && install /source/docker/osmq-entrypoint /usr/local/bin/ \
    && rm -rf /source \
    && useradd --uid 1000 --home-dir /home/osmq osmq \
    && install --directory --mode 1777 /home/osmq

# The home directory is writable by any uid, so that the container can run as the owner of /data.
ENV HOME=/home/osmq OSMQ_HOME=/home/osmq NUMBA_CACHE_DIR=/home/osmq/numba
USER osmq
WORKDIR /data
ENTRYPOINT ["osmq-entrypoint"]
CMD ["--help"]
