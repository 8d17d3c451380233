# Invents responses.csv, and works out its results without Satura: `Rscript remake.R`, here.
# Coverage, richness and curves are iNEXT's (3.0.2), and p(a) is counted over every possible list.
library(iNEXT)
set.seed(1)
TARGET <- 0.9
LENGTH <- 3

invent <- function(concept, lists, properties, steepness) {
  do.call(rbind, lapply(seq_len(lists), function(person) {
    drawn <- sample(properties, LENGTH, prob = seq_len(properties)^-steepness)
    data.frame(participant = person, concept, code = paste("property", drawn))
  }))
}
responses <- rbind(invent("apple", 12, 25, 1.2), invent("bus", 20, 40, 1), invent("hope", 16, 60, 0.6))

# Each property's chance of entering a list that is drawn by frequency, without replacement.
inclusion <- function(frequencies) {
  k <- length(frequencies)
  p <- frequencies / sum(frequencies)
  found <- numeric(k)
  for (a in 1:k) for (b in (1:k)[-a]) for (c in (1:k)[-c(a, b)]) {
    found[c(a, b, c)] <- found[c(a, b, c)] + p[a] * p[b] / (1 - p[a]) * p[c] / (1 - p[a] - p[b])
  }
  found
}

estimates <- curves <- agreement <- NULL
for (concept in unique(responses$concept)) {
  own <- responses[responses$concept == concept, ]
  frequencies <- as.numeric(table(own$code))
  lists <- length(unique(own$participant))
  counts <- c(lists, frequencies)
  curve <- function(q, sizes) {
    found <- iNEXT(counts, q, "incidence_freq", size = sizes, se = FALSE)$iNextEst$size_based
    found[found$t %in% sizes, ]
  }
  # The paper rounds the normal quantile to 1.96.
  chao <- ChaoRichness(counts, "incidence_freq", conf = 2 * pnorm(1.96) - 1)
  ahead <- curve(0, lists:(3 * lists))
  enough <- ahead[c(which(ahead$SC >= TARGET), nrow(ahead))[1], ]
  estimates <- rbind(estimates, data.frame(
    concept, T = lists, S_obs = chao[[1]], S_hat = chao[[2]], S_hat_se = chao[[3]],
    S_hat_low = chao[[4]], S_hat_high = chao[[5]], coverage = ahead$SC[1],
    t_star = enough$t - lists, S_hat_at_t_star = enough$qD
  ))
  drawn <- curve(c(0, 1, 2), c(1, 5, 12, 24))
  curves <- rbind(curves, data.frame(
    concept, lists = drawn$t, q = drawn$Order.q, diversity = drawn$qD, coverage = drawn$SC
  ))
  agreement <- rbind(agreement, data.frame(concept, p_a = sum(inclusion(frequencies)^2) / LENGTH))
}
for (name in c("responses", "estimates", "curves", "agreement")) {
  write.csv(get(name), paste0(name, ".csv"), row.names = FALSE, quote = FALSE)
}
