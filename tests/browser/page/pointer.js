// Collects clicks, drags and scrolls on the canvas until the next frame takes them.

/** A press that strays by more pixels than this is a drag. */
const SLACK = 4;
const RADIANS_A_PIXEL = 0.005;

/** Gives a function that takes what has happened since it was last called. */
export function watch(canvas) {
  let input, press;
  const pending = () => (input ??= { right: 0, down: 0, zoom: 1 });
  const onCanvas = ({ offsetX, offsetY }) => [
    (2 * offsetX) / canvas.clientWidth - 1,
    1 - (2 * offsetY) / canvas.clientHeight,
  ];
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    press = { x: event.x, y: event.y, isDrag: false };
  };
  canvas.onpointermove = ({ x, y }) => {
    if (!press || (!press.isDrag && Math.hypot(x - press.x, y - press.y) <= SLACK)) return;
    pending().right += RADIANS_A_PIXEL * (x - press.x);
    pending().down += RADIANS_A_PIXEL * (y - press.y);
    press = { x, y, isDrag: true };
  };
  canvas.onpointerup = (event) => {
    if (press && !press.isDrag) pending().click = onCanvas(event);
    press = undefined;
  };
  canvas.onpointercancel = () => (press = undefined);
  canvas.onwheel = (event) => {
    event.preventDefault();
    pending().zoom *= Math.exp(event.deltaY / 1000);
  };
  return () => {
    const taken = input;
    input = undefined;
    return taken;
  };
}
