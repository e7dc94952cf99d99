import { useEffect, useState } from 'preact/hooks';

/** An opened point stands in the address, so that the browser's Back leads to the overview. */
export function useHash(): string {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener('hashchange', follow);
    return (): void => removeEventListener('hashchange', follow);
  }, []);
  return hash;
}
