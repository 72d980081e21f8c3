FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
# Not --omit=dev, which would also drop pg and typeorm: they are peer dependencies as well.
RUN npm run build && npm pkg delete devDependencies && npm prune --ignore-scripts

FROM node:26-slim
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN ln -s /app/dist/src/cli/main.js /usr/local/bin/reprise
USER node
ENV NODE_ENV=production REPRISE_HTTP_HOST=0.0.0.0 REPRISE_HTTP_PORT=9464
EXPOSE 9464
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.REPRISE_HTTP_PORT}/healthz`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["reprise"]
CMD ["worker"]
