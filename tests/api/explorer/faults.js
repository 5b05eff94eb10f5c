// What is cut off, overlaps or is crossed in the graph, as the browser has drawn it.
() => {
  const all = (selector) => [...document.querySelectorAll(`#graph :is(${selector})`)];
  const canvas = document.querySelector("#graph").getBoundingClientRect();
  const part = (shape) => ({ id: shape.closest(".node")?.dataset.id, box: shape.getBoundingClientRect() });
  const touch = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const isCut = ({ box }) => box.left < canvas.left || box.right > canvas.right || box.top < canvas.top || box.bottom > canvas.bottom;

  const parts = all(".core, text").map(part);
  const faults = all(".ring, text").map(part).filter(isCut).map(({ id }) => `${id} is cut off`);
  for (const a of parts) for (const b of parts) if (a.id !== b.id && touch(a.box, b.box)) faults.push(`${a.id} touches ${b.id}`);
  for (const line of all(".trail, .edge")) {
    const [{ from, to }, length] = [line.dataset, line.getTotalLength()];
    for (let along = 0; along < length; along += 4) {
      const { x, y } = line.getPointAtLength(along);
      const point = { left: canvas.left + x, right: canvas.left + x, top: canvas.top + y, bottom: canvas.top + y };
      const crossed = parts.find(({ id, box }) => id && id !== from && id !== to && touch(point, box));
      if (crossed) faults.push(`${from} to ${to} crosses ${crossed.id}`);
    }
  }
  return [...new Set(faults)];
}
