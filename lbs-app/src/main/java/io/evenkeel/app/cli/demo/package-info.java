/**
 * {@code evenkeel demo}: a control plane, an uneven fleet and its clients in one process. They meet only on loopback,
 * through the interfaces that real ones use, and every figure shown is measured.
 */
@NullMarked
package io.evenkeel.app.cli.demo;

import org.jspecify.annotations.NullMarked;
