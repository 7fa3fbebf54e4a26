FROM python:3.12-slim AS build
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY src /source/src
RUN python -m venv /opt/perpend && /opt/perpend/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.12-slim
# llama.cpp's wheel needs the OpenMP runtime.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 fonts-liberation fonts-noto-core tesseract-ocr && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/perpend /opt/perpend
ENV PATH=/opt/perpend/bin:$PATH PERPEND_HOME=/data/perpend HF_HOME=/data/huggingface
# Open to any user, so that `docker run --user "$(id -u)"` can keep its files its own.
RUN useradd --uid 1000 perpend && install -d -m 1777 /data
USER perpend
VOLUME /data
WORKDIR /work
ENTRYPOINT ["perpend"]
CMD ["--help"]
