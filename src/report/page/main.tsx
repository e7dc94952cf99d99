import { render, type VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { PageData } from '../data.js';
import { packedScenario, pageData } from './embedded.js';
import { warmUp } from './engine.js';
import { commandAt, type OverviewData, OverviewView, pointAt } from './overviews.js';
import { PointView } from './run/point-view.js';
import { RunView } from './run/run-view.js';
import { useHash } from './use-hash.js';

function Overview({ data }: { data: OverviewData }): VNode {
  const hash = useHash();
  const opened = pointAt(data, hash);
  const isOpen = opened !== undefined;
  const opener = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!isOpen) opener.current?.focus();
  }, [isOpen]);
  return (
    <>
      {opened && <PointView key={hash} point={opened} command={commandAt(data, opened.scenario)} origin={data.kind} />}
      <div
        hidden={isOpen}
        onFocusIn={({ target }) => {
          opener.current = target as HTMLElement;
        }}
      >
        <OverviewView data={data} />
      </div>
    </>
  );
}

function Masthead({ kind }: Pick<PageData, 'kind'>): VNode {
  const switchTheme = (): void => {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    dataset.theme = isDark ? 'light' : 'dark';
  };
  return (
    <header class="masthead">
      <svg viewBox="0 0 20 20" width="20" height="20" aria-hidden="true">
        <path d="M1 3h6c5 0 3 9 12 10v4H1z" />
      </svg>
      <strong>Spillway</strong>
      <span class="muted">simulated {kind}</span>
      <button type="button" class="quiet screen-only" onClick={switchTheme}>
        Light / dark
      </button>
    </header>
  );
}

pageData().then((data) => {
  document.title = `${data.kind === 'run' ? data.run.summary.name : data.title} · Spillway ${data.kind}`;
  render(
    <>
      <Masthead kind={data.kind} />
      {data.kind === 'run' ? (
        <RunView base={data.run} scenario={0} start={{}} command={data.command} />
      ) : (
        <Overview data={data} />
      )}
    </>,
    document.getElementById('page') as HTMLElement,
  );
  if (data.kind === 'run') warmUp(packedScenario(0));
});
