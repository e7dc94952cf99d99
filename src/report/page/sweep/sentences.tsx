import type { VNode } from 'preact';
import { Prose } from '../parts/basics.js';

export function Sentences({ texts }: { texts: string[] }): VNode {
  return (
    <ul class="sentences">
      {texts.map((text) => (
        <li key={text}>
          <Prose text={text} />
        </li>
      ))}
    </ul>
  );
}
