;; Hands of cards, ranked by a predicate of one's own.
(defun hand (seed)
  (map 'string (lambda (k) (char "23456789TJQKA" (mod (floor (* seed seed 31) k) 13)))
       '(1 13 169 2197 28561)))
(defun strength (hand)
  (append (sort (map 'list (lambda (card) (count card hand)) (remove-duplicates hand)) #'>)
          (map 'list (lambda (card) (position card "23456789TJQKA")) hand)))
(defun weaker-p (a b)
  (loop for x in a
        for y in b
        unless (= x y) return (< x y)))
(let ((hands (loop for seed from 1 to 40000 collect (cons (strength (hand seed)) (mod seed 1000)))))
  (format t "~d~%" (loop for (nil . bid) in (stable-sort hands #'weaker-p :key #'car)
                         for rank from 1
                         sum (* rank bid))))
