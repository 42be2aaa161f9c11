// Notices within five seconds that the daemon has stopped or frozen, whatever view is shown.
import { announce, useEffect, useState } from "./parts.js";
import { callHere } from "./rpc.js";

const PAUSE_MILLISECONDS = 1500;
const PATIENCE_MILLISECONDS = 2500;

/** The time of the daemon's last answer, in seconds, if it has fallen silent since. Otherwise 0. */
export function useSilence() {
  const [silentSince, setSilentSince] = useState(0);
  useEffect(() => {
    let answered = Date.now() / 1000;
    let isSilent = false;
    let timer = 0;
    const ended = new AbortController();
    function fallSilent() {
      isSilent = true;
      setSilentSince(answered);
    }
    function hear() {
      answered = Date.now() / 1000;
      if (isSilent) {
        announce("changed");
      }
      isSilent = false;
      setSilentSince(0);
    }
    async function probe() {
      if (!document.hidden) {
        const overdue = setTimeout(fallSilent, PATIENCE_MILLISECONDS);
        await callHere("get_message_count").then(hear, fallSilent);
        clearTimeout(overdue);
      }
      if (!ended.signal.aborted) {
        timer = setTimeout(probe, PAUSE_MILLISECONDS);
      }
    }
    probe();
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, []);
  return silentSince;
}
