// The demo page in Chromium. The parts share one build and one browser, so they share this file.
import { describeWithChromium } from '../support/browser.js';
import { densityTests } from './parts/density.js';
import { graphTests } from './parts/graph.js';
import { hostingTests } from './parts/hosting.js';
import { layoutTests } from './parts/layout.js';
import { opsTests } from './parts/ops.js';
import { raceTests } from './parts/race.js';
import { setbackTests } from './parts/setbacks.js';
import { tableTests } from './parts/tables.js';
import { trainingTests } from './parts/training.js';
import { useDemo } from './support/demo.js';

describeWithChromium('the demo', () => {
  const demo = useDemo();
  describe('ops', () => opsTests(demo));
  describe('density', () => densityTests(demo));
  describe('tables on the map', () => tableTests(demo));
  describe('training', () => trainingTests(demo));
  describe('graph', () => graphTests(demo));
  describe('race', () => raceTests(demo));
  describe('layout', () => layoutTests(demo));
  describe('setbacks', () => setbackTests(demo));
  describe('hosting', () => hostingTests(demo));
});
