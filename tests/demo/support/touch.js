export const PHONE = { viewport: { width: 320, height: 640 }, hasTouch: true };

export async function swipe(page, { x, y }, [right, down]) {
  const session = await page.context().newCDPSession(page);
  const send = (type, ...touchPoints) =>
    session.send('Input.dispatchTouchEvent', { type, touchPoints });
  await send('touchStart', { x, y });
  for (let step = 1; step <= 4; step++)
    await send('touchMove', { x: x + (right * step) / 4, y: y + (down * step) / 4 });
  await send('touchEnd');
}
