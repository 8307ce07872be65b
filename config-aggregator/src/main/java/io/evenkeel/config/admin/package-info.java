/**
 * What operators and pipelines do to the stored configuration: push, look back, roll back, purge and restore. It all works on the
 * routing DB alone, so any process can offer it, and doing any of it twice is the same as doing it once.
 */
@NullMarked
package io.evenkeel.config.admin;

import org.jspecify.annotations.NullMarked;
