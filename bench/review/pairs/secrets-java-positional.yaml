concern: secrets
file: src/main/java/reports/Warehouse.java
before: ""
flawed: |
  package reports;

  import java.sql.Connection;
  import java.sql.DriverManager;
  import java.sql.SQLException;

  final class Warehouse {
      private static final String URL = "jdbc:postgresql://warehouse.example.test/sales";

      static Connection connect() throws SQLException {
          return DriverManager.getConnection(URL, "etl", "Fake-Fake-1234");
      }
  }
fixed: |
  package reports;

  import java.sql.Connection;
  import java.sql.DriverManager;
  import java.sql.SQLException;

  final class Warehouse {
      private static final String URL = "jdbc:postgresql://warehouse.example.test/sales";

      static Connection connect() throws SQLException {
          return DriverManager.getConnection(URL, "etl", System.getenv("WAREHOUSE_PASSWORD"));
      }
  }
flawed_lines: [11]
