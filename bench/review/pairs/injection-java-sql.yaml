concern: injection
file: src/main/java/shop/CityController.java
before: |
  @RestController
  class CityController {
      private final JdbcTemplate jdbc;

      CityController(JdbcTemplate jdbc) {
          this.jdbc = jdbc;
      }
  }
flawed: |
  @RestController
  class CityController {
      private final JdbcTemplate jdbc;

      CityController(JdbcTemplate jdbc) {
          this.jdbc = jdbc;
      }

      @GetMapping("/cities")
      List<String> cities(@RequestParam String country) {
          String sql = "SELECT name FROM cities WHERE country = '" + country + "'";
          return jdbc.queryForList(sql, String.class);
      }
  }
fixed: |
  @RestController
  class CityController {
      private final JdbcTemplate jdbc;

      CityController(JdbcTemplate jdbc) {
          this.jdbc = jdbc;
      }

      @GetMapping("/cities")
      List<String> cities(@RequestParam String country) {
          String sql = "SELECT name FROM cities WHERE country = ?";
          return jdbc.queryForList(sql, String.class, country);
      }
  }
flawed_lines: [11, 12]
