/** Runs in the page. Returns what makes it hard to read: sideways scroll, text on text or out of its box, lost meters. */
export function layoutFaults() {
  const faults = [];
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) faults.push(`the page is ${scrollWidth} px wide`);

  const shared = (a, b) => ({
    left: Math.max(a.left, b.left),
    right: Math.min(a.right, b.right),
    top: Math.max(a.top, b.top),
    bottom: Math.min(a.bottom, b.bottom),
  });
  const lines = [];
  const walker = document.createTreeWalker(document.getElementById('page'), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const { data: text, parentElement: owner } = walker.currentNode;
    if (text.trim() === '' || !owner.checkVisibility()) continue;
    const range = document.createRange();
    range.selectNode(walker.currentNode);
    const scroller = owner.closest('.scroller, .controls, pre')?.getBoundingClientRect();
    const frame = owner.closest('.regions > span, .card, .tiles > div, .notice, body').getBoundingClientRect();
    for (const whole of range.getClientRects()) {
      const box = scroller ? shared(whole, scroller) : whole;
      if (box.right <= box.left || box.bottom <= box.top) continue;
      if (box.left < frame.left - 1 || box.right > frame.right + 1) faults.push(`"${text}" leaves its box`);
      lines.push({ text, box });
    }
  }
  for (const [index, first] of lines.entries()) {
    for (const second of lines.slice(index + 1)) {
      const { left, right, top, bottom } = shared(first.box, second.box);
      // The boxes of lines that follow each other meet by a few pixels.
      if (right - left > 1.5 && bottom - top > 5) faults.push(`"${first.text}" is printed over "${second.text}"`);
    }
  }

  for (const meter of document.querySelectorAll('.margin .meter, .control [type=range]')) {
    const { width } = meter.getBoundingClientRect();
    if (width < 60) faults.push(`a meter or slider is ${Math.round(width)} px wide`);
  }
  for (const part of document.querySelectorAll('.limit :is(line, text), .callout')) {
    const [{ top, bottom }, chart] = [part, part.closest('svg')].map((element) => element.getBoundingClientRect());
    if (top < chart.top - 1 || bottom > chart.bottom) faults.push(`a limit's ${part.tagName} is outside its chart`);
  }
  return faults;
}

/** Runs in the page. Returns the words that go on in the next line, though they are short enough for any column. */
export function brokenWords() {
  const broken = [];
  const range = document.createRange();
  const walker = document.createTreeWalker(document.getElementById('page'), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    for (const { 0: word, index } of walker.currentNode.data.matchAll(/\b[a-z\d]{2,20}\b/gi)) {
      range.setStart(walker.currentNode, index);
      range.setEnd(walker.currentNode, index + word.length);
      const lines = [...range.getClientRects()].filter(({ width }) => width > 0);
      if (new Set(lines.map(({ top }) => top)).size > 1) broken.push(word);
    }
  }
  return broken;
}
