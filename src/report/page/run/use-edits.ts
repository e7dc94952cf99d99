import { useEffect, useState } from 'preact/hooks';
import { type Edits, NO_EDITS } from './edits.js';

/** The browser keeps an entry's state through a reload, when the file may have become the report of another run. */
const THIS_LOAD = performance.timeOrigin;

function storedEdits(): Edits {
  return history.state?.load === THIS_LOAD ? history.state.edits : NO_EDITS;
}

/** `step` makes an entry in the browser's history, so that Back undoes it. `amend` adds to the latest step. */
export function useEdits(): { edits: Edits; step(edits: Edits): void; amend(edits: Edits): void } {
  const [edits, setEdits] = useState(storedEdits);
  useEffect(() => {
    const follow = (): void => setEdits(storedEdits());
    addEventListener('popstate', follow);
    return (): void => removeEventListener('popstate', follow);
  }, []);
  const storeBy = (method: 'pushState' | 'replaceState') => (next: Edits) => {
    history[method]({ load: THIS_LOAD, edits: next }, '');
    setEdits(next);
  };
  return { edits, step: storeBy('pushState'), amend: storeBy('replaceState') };
}
