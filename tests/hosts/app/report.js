/** init's options, from the address of the page or worker. */
export const options = JSON.parse(new URL(location.href).searchParams.get('options') ?? '{}');

/** What came of `work`, in a form that can be posted. */
export const outcome = (work) => work.catch(({ code, message }) => ({ code, message }));
