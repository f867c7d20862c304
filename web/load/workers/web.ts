// The script of each worker thread in a browser.
// In a worker named 'em-pthread', the glue starts itself and waits for the main thread's module.
import '#threaded-glue';
