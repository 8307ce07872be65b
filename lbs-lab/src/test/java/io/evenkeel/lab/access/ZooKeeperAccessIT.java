package io.evenkeel.lab.access;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.testkit.Certificates;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The store's flags against ZooKeeper. {@link AccessIT} runs them against etcd. */
@ExtendWith(LabExtension.class)
class ZooKeeperAccessIT {
    @Test
    void whatOneLoginStoresOverMutualTlsIsClosedToAnother(Lab lab) throws IOException {
        Certificates files = Certificates.create(lab.newPath("store"), "127.0.0.1");
        StoreCluster zookeeper = StoreCluster.zookeeper(files);
        lab.own(zookeeper::close);
        String service = lab.newFile("cart.yaml", "service: cart").toString();
        BiFunction<Identity, String, Product.Outcome> pushWith = (identity, password) -> Product.run(
                lab,
                "config",
                "push",
                service,
                "--store=" + zookeeper.address(),
                "--store-ca=" + files.ca(),
                "--store-cert=" + identity.certificate(),
                "--store-key=" + identity.key(),
                "--store-user=evenkeel",
                "--store-password-file=" + lab.newFile("password", password));

        // ZooKeeper grants rights to the certificate as well as the login, so the second caller needs its own.
        Product.Outcome first =
                pushWith.apply(new Identity(files.clientCertificate(), files.clientKey()), "correct horse\n");
        Product.Outcome second =
                pushWith.apply(new Identity(files.serverCertificate(), files.serverKey()), "wrong horse\n");

        assertThat(first.status()).as(first.err()).isZero();
        assertThat(second.status()).isEqualTo(1);
        assertThat(second.err()).contains("is denied");
        assertThat(first.toString() + second).doesNotContain("horse");
    }
}
