;; Lines such as "Game 7: 3 red, 4 blue; 1 green", written and then taken apart by hand.
(defun split (text separator)
  (loop with start = 0
        for end = (position separator text :start start)
        collect (string-trim " " (subseq text start end))
        while end
        do (setf start (1+ end))))
(defun game-line (id)
  (format nil "Game ~d: ~d red, ~d blue; ~d green, ~d red; ~d blue"
          id (mod id 17) (mod id 13) (mod id 11) (mod id 7) (mod id 19)))
(defun power (line)
  (let ((most (list (cons "red" 0) (cons "green" 0) (cons "blue" 0)))
        (id (parse-integer line :start 5 :junk-allowed t)))
    (dolist (round (split (subseq line (+ 2 (search ": " line))) #\;))
      (dolist (draw (split round #\,))
        (destructuring-bind (count colour) (split draw #\Space)
          (let ((entry (assoc colour most :test #'string=)))
            (setf (cdr entry) (max (cdr entry) (parse-integer count)))))))
    (+ id (reduce #'* most :key #'cdr))))
(format t "~d~%" (loop for id from 1 to 40000 sum (power (game-line id))))
