;; The shortest round of eight towns, by trying every order.
(defun permutations (items)
  (if (null items)
      (list nil)
      (mapcan (lambda (item)
                (mapcar (lambda (rest) (cons item rest))
                        (permutations (remove item items :test #'string= :count 1))))
              items)))
(let ((towns '("Ash" "Birch" "Cedar" "Elm" "Fir" "Larch" "Oak" "Pine"))
      (distances (make-hash-table :test #'equal)))
  (loop for a in towns
        for i from 1
        do (loop for b in towns
                 for j from 1
                 do (setf (gethash (cons a b) distances) (1+ (mod (* i j (+ i j)) 23)))))
  (flet ((cost (route)
           (reduce #'+ (mapcar (lambda (a b) (gethash (cons a b) distances))
                               route (append (rest route) (list (first route)))))))
    (format t "~d~%" (loop repeat 3 sum (reduce #'min (mapcar #'cost (permutations towns)))))))
