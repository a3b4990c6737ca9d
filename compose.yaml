# Xiaoman with NapCat, for QQ. docs/install.md has the steps.
name: xiaoman

services:
  xiaoman:
    build:
      context: .
      args:
        EXTRAS: ${EXTRAS:-}
    restart: unless-stopped
    stop_grace_period: 30s
    env_file: .env
    environment:
      # These outrank .env, which may have been written for a run outside Docker.
      XIAOMAN_HOME: /data
      XIAOMAN_WORKSPACE: /workspace
      XIAOMAN_HOST: 0.0.0.0
      XIAOMAN_PORT: "6280"
      XIAOMAN_HOSTS: xiaoman,${XIAOMAN_HOSTS:-} # the name by which NapCat dials her
      # A container's own zone is UTC, which would put every reminder at the wrong hour.
      XIAOMAN_TIMEZONE: ${XIAOMAN_TIMEZONE:?set it in .env, such as Asia/Shanghai}
      XIAOMAN_QQ__TOKEN: ${XIAOMAN_QQ__TOKEN:?set it in .env to a long random string}
      NAPCAT_WEBUI_TOKEN: "" # from .env too, but not hers to know
    ports:
      - 127.0.0.1:6280:6280
    volumes:
      - home:/data
      - models:/cache
      - workspace:/workspace
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: &bounded
      driver: local

  napcat:
    image: mlikiowa/napcat-docker:latest
    restart: unless-stopped
    environment:
      NAPCAT_UID: "1000"
      NAPCAT_GID: "1000"
      ACCOUNT: ${NAPCAT_ACCOUNT:-} # her QQ number: after one login by QR code, it logs in by itself
      WEBUI_TOKEN: ${NAPCAT_WEBUI_TOKEN:?set it in .env to another long random string}
      MODE: xiaoman # the template below, which an account takes at its first login
    configs:
      - source: onebot
        target: /app/templates/xiaoman.json
    ports:
      - 127.0.0.1:6099:6099
    volumes:
      - napcat:/app/napcat/config
      - qq:/app/.config/QQ
    logging: *bounded

configs:
  onebot:
    content: |
      {
        "network": {
          "httpServers": [],
          "httpSseServers": [],
          "httpClients": [],
          "websocketServers": [],
          "websocketClients": [
            {
              "name": "xiaoman",
              "enable": true,
              "url": "ws://xiaoman:6280/onebot/v11/ws",
              "token": "${XIAOMAN_QQ__TOKEN}",
              "messagePostFormat": "array",
              "reportSelfMessage": false,
              "debug": false,
              "heartInterval": 30000,
              "reconnectInterval": 5000
            }
          ],
          "plugins": []
        }
      }

volumes:
  home:
  models:
  workspace:
  napcat:
  qq:
