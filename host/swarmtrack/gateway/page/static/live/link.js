// The connection to the gateway, which sends something every second. Silence, or messages that come late, mean that
// the link has gone dark, whether or not it closes.

const DARK_AFTER_MS = 4000;
const RETRY_MS = 1000;
const FIRST_MESSAGE_MS = 30000; // it holds the whole site
const CLOCK_CREEP_MS = 1; // allowed for each message, since two computers' clocks run apart

export class Link {
  isUp = false;
  hasFailed = false;
  heard_ms = null; // when the newest message was sent, by this computer's clock
  #socket = null;
  #offset_ms; // the least seen from the gateway's clock to ours
  #deadline = null;

  constructor(onMessage, onDown) {
    Object.assign(this, { onMessage, onDown });
    this.#connect();
  }

  send(command) {
    if (this.isUp) this.#socket.send(JSON.stringify(command));
  }

  // For a page that has slept, whose timers slept too.
  check() {
    if (this.isUp && Date.now() - this.heard_ms > DARK_AFTER_MS) this.#drop();
  }

  #connect() {
    this.#offset_ms = Infinity;
    this.#socket = Object.assign(new WebSocket(new URL("live", location.href.replace(/^http/, "ws"))), {
      onopen: () => this.#allow(FIRST_MESSAGE_MS),
      onmessage: ({ data }) => this.#take(JSON.parse(data)),
      onclose: () => {
        if (!this.isUp) signInIfRefused();
        this.#drop();
      },
    });
    this.#allow(DARK_AFTER_MS);
  }

  #take(message) {
    this.#offset_ms = Math.min(this.#offset_ms + CLOCK_CREEP_MS, Date.now() - message.sent_ms);
    this.heard_ms = message.sent_ms + this.#offset_ms;
    this.isUp = true;
    this.#allow(DARK_AFTER_MS);
    this.onMessage(message);
    this.check();
  }

  #allow(wait_ms) {
    clearTimeout(this.#deadline);
    this.#deadline = setTimeout(() => this.#drop(), wait_ms);
  }

  #drop() {
    Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.isUp = false;
    this.hasFailed = true;
    clearTimeout(this.#deadline);
    this.#deadline = setTimeout(() => this.#connect(), RETRY_MS);
    this.onDown();
  }
}

// A WebSocket does not say why it was refused. If the token has changed, the page itself now asks for it.
function signInIfRefused() {
  fetch("./", { method: "HEAD" }).then(
    (response) => response.status === 401 && location.reload(),
    () => {}, // the gateway is away, as the page already says
  );
}
