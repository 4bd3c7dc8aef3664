concern: injection
file: public/search.php
before: |
  <?php
  require __DIR__ . '/../src/catalogue.php';

  $query = (string) ($_GET['q'] ?? '');
  $total = count(find_articles($query));
  ?>
  <main>
    <h1>Results</h1>
    <p><?= $total ?> articles</p>
  </main>
flawed: |
  <?php
  require __DIR__ . '/../src/catalogue.php';

  $query = (string) ($_GET['q'] ?? '');
  $total = count(find_articles($query));
  ?>
  <main>
    <h1>Results for <?= $query ?></h1>
    <p><?= $total ?> articles</p>
  </main>
fixed: |
  <?php
  require __DIR__ . '/../src/catalogue.php';

  $query = (string) ($_GET['q'] ?? '');
  $total = count(find_articles($query));
  ?>
  <main>
    <h1>Results for <?= htmlspecialchars($query, ENT_QUOTES, 'UTF-8') ?></h1>
    <p><?= $total ?> articles</p>
  </main>
flawed_lines: [8]
