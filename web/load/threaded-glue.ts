// A dynamic import of this file makes the threaded glue a chunk of its own.
export { default as glue } from '#threaded-glue';
