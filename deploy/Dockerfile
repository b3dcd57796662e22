# From the repository's root: docker build -f deploy/Dockerfile -t k8snotes .
FROM python:3.14-slim AS build
WORKDIR /src
COPY requirements.txt ./
RUN python -m venv /opt/k8snotes && /opt/k8snotes/bin/pip install --no-cache-dir -r requirements.txt
COPY . ./
RUN /opt/k8snotes/bin/pip install --no-cache-dir --no-deps .

FROM python:3.14-slim
COPY --from=build /opt/k8snotes /opt/k8snotes
RUN install -d -o 10001 -g 10001 /var/lib/k8snotes
ENV PATH=/opt/k8snotes/bin:$PATH K8SNOTES_DATA_DIR=/var/lib/k8snotes PYTHONUNBUFFERED=1
WORKDIR /var/lib/k8snotes
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
EXPOSE 3000
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ.get('PORT') or 3000), 5); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["k8snotes"]
CMD ["serve"]
