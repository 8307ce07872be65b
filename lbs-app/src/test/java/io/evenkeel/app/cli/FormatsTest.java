package io.evenkeel.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.DoubleNode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FormatsTest {
    @ParameterizedTest
    @CsvSource({"-0.04, 1, 0.0", "-0.4, 0, 0", "-0.06, 1, -0.1", "-10, 0, -10", "5.66, 1, 5.7"})
    void whatRoundsToZeroHasNoSign(double number, int decimals, String shown) {
        assertThat(Formats.fixed(DoubleNode.valueOf(number), decimals)).isEqualTo(shown);
    }
}
