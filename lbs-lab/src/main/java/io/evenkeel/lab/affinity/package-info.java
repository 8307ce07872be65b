/**
 * Benchmarks of affinity, through real proxies: popular keys beside Envoy's own Maglev, and a trace of prompts beside the routers of
 * SGLang and vLLM. The servers behind them are models.
 */
@NullMarked
package io.evenkeel.lab.affinity;

import org.jspecify.annotations.NullMarked;
