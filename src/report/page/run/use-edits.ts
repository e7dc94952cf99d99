import { useEffect, useRef, useState } from 'preact/hooks';
import { type Edits, NO_EDITS } from './edits.js';

/** The browser keeps an entry's state through a reload, when the file may have become the report of another run. */
const THIS_LOAD = performance.timeOrigin;

function storedEdits(): Edits {
  return history.state?.load === THIS_LOAD ? history.state.edits : NO_EDITS;
}

/** It is given the latest edits, since one click can both end the typing in a field and show a remedy. */
type Update = (edits: Edits) => Edits;

interface EditHistory {
  edits: Edits;
  /** Makes an entry in the browser's history, so that Back undoes it. Moves of one `slider` in a row are one step. */
  step(update: Update, slider?: string): void;
  /** Adds to the latest step. */
  amend(update: Update): void;
}

export function useEdits(): EditHistory {
  const [edits, setEdits] = useState(storedEdits);
  const lastSlider = useRef<string | undefined>(undefined);
  useEffect(() => {
    const follow = (): void => {
      lastSlider.current = undefined;
      setEdits(storedEdits());
    };
    addEventListener('popstate', follow);
    return (): void => removeEventListener('popstate', follow);
  }, []);
  const store = (method: 'pushState' | 'replaceState', update: Update): void => {
    const next = update(storedEdits());
    history[method]({ load: THIS_LOAD, edits: next }, '');
    setEdits(next);
  };
  return {
    edits,
    step(update: Update, slider?: string): void {
      store(slider !== undefined && slider === lastSlider.current ? 'replaceState' : 'pushState', update);
      lastSlider.current = slider;
    },
    amend: (update) => store('replaceState', update),
  };
}
